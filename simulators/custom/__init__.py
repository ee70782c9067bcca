"""A user's own process, with constants and laws estimated by simulation. See docs/guide/your-own-process.md."""
