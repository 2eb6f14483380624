//! The DLX back end.
