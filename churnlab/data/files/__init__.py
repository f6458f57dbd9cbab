"""From uploaded files to tables of text: archives, formats, layout, and several files as one."""
