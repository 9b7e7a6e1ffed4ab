package com.hypixel.hytale.protocol;

public enum BlockMaterial { Empty, Solid }
