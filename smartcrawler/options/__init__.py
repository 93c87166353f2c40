"""What the user gives: arguments, settings, and seed and query files."""
