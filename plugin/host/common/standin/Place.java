package standin;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A position, and where the head looks, in radians. */
public record Place(double x, double y, double z, float pitch, float yaw, float roll) {
    /** Three to six numbers, with commas between them. */
    static Place parse(String text) {
        double[] all = Arrays.copyOf(Stream.of(text.split(",")).mapToDouble(Double::parseDouble).toArray(), 6);
        return new Place(all[0], all[1], all[2], (float) all[3], (float) all[4], (float) all[5]);
    }

    static Place in(Map<String, String> components) {
        return parse(Stream.of("Transform.Position.X", "Transform.Position.Y", "Transform.Position.Z",
                "HeadRotation.Rotation.Pitch", "HeadRotation.Rotation.Yaw", "HeadRotation.Rotation.Roll")
            .map(path -> Objects.requireNonNullElse(Json.get(components, path), "0")).collect(Collectors.joining(",")));
    }

    void writeTo(Map<String, String> components) {
        Json.set(components, "Transform.Position", "{\"X\": " + x + ", \"Y\": " + y + ", \"Z\": " + z + "}");
        Json.set(components, "Transform.Rotation", ofBody().rotation());
        Json.set(components, "HeadRotation.Rotation", rotation());
    }

    /** A body only turns. */
    Place ofBody() {
        return new Place(x, y, z, 0, yaw, 0);
    }

    String position() {
        return x + " " + y + " " + z;
    }

    private String rotation() {
        return "{\"Pitch\": " + (double) pitch + ", \"Yaw\": " + (double) yaw + ", \"Roll\": " + (double) roll + "}";
    }

    @Override
    public String toString() {
        return position() + " " + pitch + " " + yaw + " " + roll;
    }
}
