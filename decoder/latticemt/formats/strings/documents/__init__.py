"""What Markdown, HTML and subtitles share: segments that have no keys, and are paired by their place."""
