"""A user's own process, with constants and laws estimated by simulation. docs/your-own-process.md is its manual."""
