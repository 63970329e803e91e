"""Networks that turn feature maps into predictions."""
