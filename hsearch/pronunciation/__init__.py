"""Pronunciations for words that a dictionary lacks, learned from that dictionary."""
