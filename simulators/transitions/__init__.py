"""The laws at time t of the processes in the catalogue."""
