"""What a notebook shows: pictures, tables, timelines and widgets."""
