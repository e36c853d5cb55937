"""What the command lines do, once `app.cli` has read their arguments."""
