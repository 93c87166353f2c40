"""What is stored, as feeds, reports and pages show it."""
