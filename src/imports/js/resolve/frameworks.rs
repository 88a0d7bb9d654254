//! The names that SvelteKit, Nuxt, Astro, Docusaurus and Vite give a meaning to.
//!
//! Most of them write these into a tsconfig.json that git ignores, so they are worked out from the
//! framework's conventions and from its config.
//!
//! They are SvelteKit's `$lib`, `kit.files` and `kit.alias`; Nuxt's `~`, `@`, `~~`, `@@`, `#shared`,
//! `#server`, `srcDir` and `alias`; Vite's `resolve.alias`; Astro's `src/`; and Docusaurus's `@site`.

use std::sync::Arc;

use super::Resolver;
use super::aliases::{AliasTarget, Aliases};
use super::config_script::{self, ScriptSettings};
use super::package::Package;
use super::paths::{is_path, join, join_folder};
use super::settings::{FILE_NAMES, Placed, Setting};
use crate::file_path;
use crate::finding::Result;

/// The modules and schemes that only a framework or a host can provide, whatever the project declares.
pub const ALWAYS_PROVIDED: &[&str] = &["astro:", "cloudflare:", "$app", "$env", "$service-worker"];
const BY_NUXT: &[&str] = &[
    "#app",
    "#build",
    "#components",
    "#head",
    "#imports",
    "#vue-router",
    "h3",
    "nitropack",
    "vue",
    "vue-router",
];
const BY_DOCUSAURUS: &[&str] = &["@docusaurus", "@generated", "@theme", "@theme-init", "@theme-original"];
const BY_NEXT: &[&str] = &["client-only", "server-only"];

/// What the config scripts in one folder say.
#[derive(Default)]
struct Configs {
    /// The tools that have one, such as `vite`.
    tools: Vec<&'static str>,
    written: ScriptSettings,
}

impl Resolver<'_> {
    pub(super) fn read_frameworks(
        &self,
        folder: &str,
        manifests: &[Arc<Package>],
        placed: &mut Placed,
    ) -> Result<()> {
        let Configs { tools, written } = self.read_configs(folder, placed)?;
        let declares = |name: &str| manifests.iter().any(|package| package.dependency(name).is_some());
        let is_sveltekit = tools.contains(&"svelte") || declares("@sveltejs/kit");
        let inside = |path: &str| AliasTarget::Path(join_folder(folder, path));
        // A folder that the config may move. `None` if only running the config would tell where to.
        let setting = |key: &str, usual: Option<String>| written.folders.get(key).cloned().unwrap_or(usual);
        let in_setting = |path: &Option<String>| path.as_deref().map_or(AliasTarget::Unknown, inside);

        let mut aliases = Aliases::default();
        let mut provided = Vec::new();
        for alias in &written.aliases {
            let target = match alias.value.as_deref() {
                // Vite counts a leading `/` from the project.
                Some(path) if is_path(path) => AliasTarget::Path(join(folder, &format!("./{path}"))),
                Some(path) if is_sveltekit && !alias.is_under_resolve => inside(path),
                Some(other_alias) if other_alias.starts_with(['~', '$', '#']) => AliasTarget::Unknown,
                Some(module) => AliasTarget::Module(module.to_owned()),
                None => AliasTarget::Unknown,
            };
            aliases.add(&alias.name, target);
        }
        if is_sveltekit {
            let usual = setting("files.src", Some("src".to_owned())).map(|source| format!("{source}/lib"));
            aliases.add("$lib", in_setting(&setting("files.lib", usual)));
        }
        if tools.contains(&"nuxt") || declares("nuxt") {
            let source = in_setting(&setting("srcDir", Some(self.usual_nuxt_source(folder)?.to_owned())));
            for (name, target) in [("~", &source), ("@", &source), ("~~", &inside(".")), ("@@", &inside("."))]
            {
                aliases.add(name, target.clone());
            }
            aliases.add("#shared", inside("shared"));
            aliases.add("#server", inside("server"));
            provided.push(BY_NUXT);
        }
        if tools.contains(&"astro") || declares("astro") {
            aliases.add("src/", inside("src"));
        }
        if declares("@docusaurus/core") {
            aliases.add("@site", inside("."));
            provided.push(BY_DOCUSAURUS);
        }
        if declares("next") {
            provided.push(BY_NEXT);
        }
        let settings =
            provided.into_iter().map(Setting::Provided).chain([Setting::Aliases(Arc::new(aliases))]);
        placed.extend(settings.map(|setting| (folder.to_owned(), setting)));
        Ok(())
    }

    fn read_configs(&self, folder: &str, placed: &mut Placed) -> Result<Configs> {
        let mut configs = Configs::default();
        for name in FILE_NAMES {
            let Some((tool, _)) = name.split_once(".config.") else { continue };
            let path = file_path::join(folder, name);
            if self.has_file(folder, name)?
                && let Some(source) = self.read_text(&path)?
            {
                configs.tools.push(tool);
                if config_script::read(&source, &mut configs.written).is_none() {
                    placed.push((folder.to_owned(), Setting::Broken(path)));
                }
            }
        }
        Ok(configs)
    }

    /// Nuxt takes `app/` if the application is there. Older projects keep only a few settings in it.
    fn usual_nuxt_source(&self, folder: &str) -> Result<&'static str> {
        let app = file_path::join(folder, "app");
        let mut is_in_app = self.has_file(&app, "app.vue")? || self.has_file(&app, "app.config.ts")?;
        for name in
            ["assets", "components", "composables", "layouts", "middleware", "pages", "plugins", "utils"]
        {
            is_in_app = is_in_app || self.snapshot.has_directory(&file_path::join(&app, name))?;
        }
        Ok(if is_in_app { "app" } else { "." })
    }
}
