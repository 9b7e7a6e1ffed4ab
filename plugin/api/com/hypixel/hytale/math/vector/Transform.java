package com.hypixel.hytale.math.vector;

public class Transform {
    public Transform(double x, double y, double z, float pitch, float yaw, float roll) {}
}
