"""What resizing with TensorFlow and without it must agree on."""

# Many means end in exactly .5. With this margin they all go up, whatever a runtime's float errors.
ANTIALIASED_HALF = 0.503
