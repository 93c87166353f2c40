"""A form as a browser sees it, what it is for, and how to submit it."""
