"""Reading and writing protobuf text, with messages that name the place and the fix."""
