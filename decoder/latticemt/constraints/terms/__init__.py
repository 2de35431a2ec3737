"""Finding a glossary's terms: in a source, and in any inflection in its translation."""
