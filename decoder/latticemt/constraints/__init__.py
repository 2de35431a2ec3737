"""What every translation must keep: placeholders, tags, layout, an accelerator, and a glossary's terms."""
