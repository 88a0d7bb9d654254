mod proposals;
mod purpose;
mod widening;
