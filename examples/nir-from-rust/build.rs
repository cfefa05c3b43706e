use tepui::cargo::Build;

fn main() {
    Build::new("../../recipes/nir").link("nir");
    Build::new("../../recipes/libclc").link("clc_spirv");
}
