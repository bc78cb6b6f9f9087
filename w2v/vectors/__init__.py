"""Query, evaluate and draw trained vectors."""
