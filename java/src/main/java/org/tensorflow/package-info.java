/**
 * Tensors, eager ops, graphs and SavedModels, with the classes and signatures of {@code
 * org.tensorflow:libtensorflow:1.15.0}. The generated {@code org.tensorflow.op} wrappers, {@code
 * Server} and gradients are not included.
 */
package org.tensorflow;
