//! DLX's instruction encoding.
