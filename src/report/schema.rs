//! JSON Schemas of the stored formats and of the report, generated from the types.

use schemars::{Schema, generate::SchemaSettings, schema_for};

use super::json::Envelope;
use crate::law::{config::LawConfig, manifest::Manifest, mission::Mission, policy::Bundle};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Mission,
    Manifest,
    Config,
    Policy,
    Pattern,
    Report,
}

pub fn of(format: Format) -> Schema {
    match format {
        Format::Mission => schema_for!(Mission),
        Format::Manifest => schema_for!(Manifest),
        Format::Config => schema_for!(LawConfig),
        Format::Policy => schema_for!(Bundle),
        // Written by hand, since patterns are not read through serde.
        Format::Pattern => serde_json::from_str(include_str!("../../missions-schema/pattern.schema.json"))
            .expect("a test reads it"),
        Format::Report => {
            (SchemaSettings::default().for_serialize().into_generator()).into_root_schema_for::<Envelope>()
        }
    }
}
