package com.hypixel.hytale.math.vector;

public class Rotation3f {
    public float x, y, z;

    public Rotation3f(float x, float y, float z) {
        this.x = x;
        this.y = y;
        this.z = z;
    }
}
