"""The compiler: a syntax tree and a model's levels to the tables that the C core searches."""
