"""Many runs from one study, stored cell by cell."""
