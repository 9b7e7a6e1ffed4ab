package com.hypixel.hytale.math.vector;

import org.joml.Vector3d;
import standin.Place;

public record Transform(Place place) {
    public Transform(double x, double y, double z, float pitch, float yaw, float roll) {
        this(new Place(x, y, z, pitch, yaw, roll));
    }

    public Vector3d getPosition() {
        return new Vector3d(place.x(), place.y(), place.z());
    }

    public Rotation3f getRotation() {
        return new Rotation3f(place.pitch(), place.yaw(), place.roll());
    }
}
