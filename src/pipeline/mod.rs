//! A study file becomes jobs, which run unless the cache holds them, and then a report.

mod cache;
mod description;
mod explorations;
mod input;
mod job;
mod keys;
mod load;
mod own_policy;
mod plan;
mod planning;
mod plumes;
mod problems;
mod record;
mod requests;
mod rows;
mod run;
mod searches;
mod selection;
mod shipped;
mod study;
mod sweep;
mod tables;
mod tasks;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    own_policy::OwnPolicy,
    run::{Forecast, Held, JobForecast, Settings, forecast, run},
    shipped::{SHIPPED_STUDIES, movie_study},
};
