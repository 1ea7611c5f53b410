"""A sealed file's hash is public, so anyone can test guesses against it. These sizes say when that is a danger."""

# A smaller file cannot be sealed.
SEALED_MIN_BYTES = 32
# A smaller file that several Problems share gets a warning, since it is probably one of a few possible answers.
SHARED_WARNING_BYTES = 1024
