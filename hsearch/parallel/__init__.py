"""Work on the threads, processes or cluster of any `concurrent.futures` executor."""
