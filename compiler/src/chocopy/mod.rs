//! The ChocoPy front end.
