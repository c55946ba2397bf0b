//! Shapes of TOML that a study file uses, which serde's attributes do not offer.

use std::{fmt, marker::PhantomData};

use anyhow::{Context, Result};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor, value},
};
use toml::Table;

/// Some of the keys of a `T`, to be laid over others.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Partial<T>(Table, #[serde(skip)] PhantomData<T>);

impl<T> Default for Partial<T> {
    fn default() -> Self {
        Self(Table::new(), PhantomData)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Partial<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = Table::deserialize(deserializer)?;
        typed::<T, D::Error>(table.clone())?;
        Ok(Self(table, PhantomData))
    }
}

impl<T: DeserializeOwned> Partial<T> {
    pub fn seeded(seed: u64) -> Result<Self> {
        let seed = i64::try_from(seed).context("the seed is too large")?;
        Ok(Self::default().with("seed", seed))
    }

    pub fn with(mut self, key: &str, value: i64) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }

    /// These keys, except where `upper` has its own.
    pub fn under(mut self, upper: &Self) -> Self {
        self.0.extend(upper.0.clone());
        self
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn remove(&mut self, keys: &[&str]) {
        self.0.retain(|key, _| !keys.contains(&key));
    }

    pub fn complete(self) -> Result<T> {
        Ok(self.0.try_into()?)
    }
}

/// One table with the study's own keys beside a stage's. `flatten` would let unknown keys pass.
#[derive(Default, Serialize)]
pub(super) struct Joined<Own, Stage> {
    #[serde(flatten)]
    pub own: Own,
    #[serde(flatten)]
    pub stage: Stage,
}

impl<'de, Own, Stage> Deserialize<'de> for Joined<Own, Stage>
where
    Own: Default + Serialize + DeserializeOwned,
    Stage: DeserializeOwned,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let defaults = serde_json::to_value(Own::default()).map_err(Error::custom)?;
        let own_keys = defaults.as_object().expect("a table's keys are a struct");
        let entries = Table::deserialize(deserializer)?.into_iter();
        let (own, stage) = entries.partition(|(key, _)| own_keys.contains_key(key));
        let stage = typed::<_, D::Error>(stage).map_err(|error| {
            let mut message = error.to_string().trim().to_owned();
            if message.starts_with("unknown field") {
                message.extend(own_keys.keys().map(|key| format!(", `{key}`")));
            }
            Error::custom(message)
        })?;
        Ok(Self { own: typed::<_, D::Error>(own)?, stage })
    }
}

fn typed<T: DeserializeOwned, E: Error>(table: Table) -> Result<T, E> {
    table.try_into().map_err(|error| E::custom(error.to_string().trim()))
}

/// What a study calls a wind or a problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or a text")]
pub(super) enum Label {
    Number(f64),
    Text(String),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// One value or a list of them.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(super) struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Written out, because an untagged enum would hide the cause and the line of an item's error.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(List::default())
    }
}

impl<'de, T: Deserialize<'de>> List<T> {
    fn one<D: Deserializer<'de>>(item: D) -> Result<Self, D::Error> {
        Ok(Self(vec![T::deserialize(item)?]))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        Vec::deserialize(value::SeqAccessDeserializer::new(items)).map(Self)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self, A::Error> {
        Self::one(value::MapAccessDeserializer::new(table))
    }

    fn visit_bool<E: Error>(self, item: bool) -> Result<Self, E> {
        Self::one(item.into_deserializer())
    }

    fn visit_i64<E: Error>(self, item: i64) -> Result<Self, E> {
        Self::one(item.into_deserializer())
    }

    fn visit_f64<E: Error>(self, item: f64) -> Result<Self, E> {
        Self::one(item.into_deserializer())
    }

    fn visit_str<E: Error>(self, item: &str) -> Result<Self, E> {
        Self::one(item.into_deserializer())
    }
}
