"""The recipes that end in an SVM or an RVM: of frames, hybrid and segmental."""
