//! JSON Schemas of the stored formats and of the report, generated from the types.

use schemars::{Schema, generate::SchemaSettings, schema_for};

use super::json::Envelope;
use crate::law::{config::LawConfig, manifest::Manifest, mission::Mission, policy::Bundle};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum SchemaKind {
    Mission,
    Manifest,
    Config,
    Policy,
    Pattern,
    Report,
}

pub fn of(format: SchemaKind) -> Schema {
    match format {
        SchemaKind::Mission => schema_for!(Mission),
        SchemaKind::Manifest => schema_for!(Manifest),
        SchemaKind::Config => schema_for!(LawConfig),
        SchemaKind::Policy => schema_for!(Bundle),
        // Written by hand, since patterns are not read through serde.
        SchemaKind::Pattern => {
            serde_json::from_str(include_str!("../../missions-schema/pattern.schema.json"))
                .expect("a test reads it")
        }
        SchemaKind::Report => {
            (SchemaSettings::default().for_serialize().into_generator()).into_root_schema_for::<Envelope>()
        }
    }
}
