"""Looking at a compiled grammar: its sizes, its sentences, its likely mistakes, and pictures of it."""
