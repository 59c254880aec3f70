/** Classes that name the element types for which Java has no class. */
package org.tensorflow.types;
