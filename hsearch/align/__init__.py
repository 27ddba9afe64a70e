"""Times for the words of a known transcript, and for all that lies below them."""
