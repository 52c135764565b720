"""Tables of contexts and the category tree."""
