package dev.deice.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The resources and outputs of a template under some parameters, as SAM's translator expands them.
 */
public record Template(JsonNode resources, JsonNode outputs) {
  public static Template resolve(Map<String, String> parameters) {
    return resolve(Project.file("template.yaml"), parameters);
  }

  /** Fails where CloudFormation would refuse the parameters, as it does an unknown one. */
  public static Template resolve(Path file, Map<String, String> parameters) {
    Command resolve = Python.harnessScript("resolve_template.py", file, JsonTrees.tree(parameters));
    JsonNode resolved = JsonTrees.parse(resolve.run().orThrow().out());
    return new Template(resolved.required("Resources"), resolved.required("Outputs"));
  }

  public String output(String name) {
    return outputs.required(name).required("Value").asText();
  }

  public JsonNode properties(String logicalId) {
    return resources.required(logicalId).required("Properties");
  }

  /** The properties of each resource of a type, by logical id. */
  public Map<String, JsonNode> all(String type) {
    Map<String, JsonNode> found = new LinkedHashMap<>();
    resources.forEachEntry(
        (id, resource) -> {
          if (resource.path("Type").asText().equals(type)) {
            found.put(id, resource.path("Properties"));
          }
        });
    return found;
  }
}
