"""What every translation keeps: placeholders, tags, layout, an accelerator, and a glossary's terms."""
