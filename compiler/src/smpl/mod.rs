//! The Smpl front end.
