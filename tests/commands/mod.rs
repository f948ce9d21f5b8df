mod definitions;
mod infer;
mod manual;
mod moving;
mod tree;
