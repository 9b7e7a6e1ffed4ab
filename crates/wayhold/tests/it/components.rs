//! Components of a user's own: saving them, loading them, and changing their types.
