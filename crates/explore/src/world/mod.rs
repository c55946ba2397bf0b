//! The hidden graphs that agents explore. Nothing here is ever handed to an agent.

mod dynamics;
mod edge_list;
mod lattice;
mod picture;
mod plan;
mod rooms;

pub(crate) use dynamics::Site;
pub use dynamics::{State, World};
pub use plan::{MapText, Plan};
pub use rooms::{Family, Room, RoomSettings};
