"""Libraries written in RASP, as package data."""
