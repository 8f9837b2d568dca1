"""What people read: the summary, the HTML report and animations."""
