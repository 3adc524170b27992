"""One document model, drawn for the terminal, as Markdown and as HTML."""
