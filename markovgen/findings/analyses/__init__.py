"""The analyses for "Reality Only Happens Once", one in each file."""
