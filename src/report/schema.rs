//! JSON Schemas of the stored formats and of the report, generated from the types.

use schemars::{Schema, generate::SchemaSettings, schema_for};

use super::json::Envelope;
use crate::law::{config::Config, manifest::Manifest, mission::Mission, policy::Bundle};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Mission,
    Manifest,
    Config,
    Policy,
    Report,
}

pub fn of(format: Format) -> Schema {
    match format {
        Format::Mission => schema_for!(Mission),
        Format::Manifest => schema_for!(Manifest),
        Format::Config => schema_for!(Config),
        Format::Policy => schema_for!(Bundle),
        Format::Report => {
            (SchemaSettings::default().for_serialize().into_generator()).into_root_schema_for::<Envelope>()
        }
    }
}
