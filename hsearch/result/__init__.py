"""What a search gives. It comes before the models, since a model may rank results anew."""
